"""Writing a contestant as a folder that runs without modelrace."""

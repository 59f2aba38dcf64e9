"""What the engines that run a torch module share."""

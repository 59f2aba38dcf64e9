"""Small frozen records that the coordinator and its children share. No torch, no Prefect."""

"""ExecuTorch, lowered to XNNPACK."""

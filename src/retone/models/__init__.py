"""Pretrained models behind small, batched calls. Fast paths live here, behind the same calls as plain ones."""

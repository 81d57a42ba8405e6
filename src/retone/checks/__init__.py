"""What scores a draft, and what forbids one."""

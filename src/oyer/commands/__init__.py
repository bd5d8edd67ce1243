"""What each `oyer` command does."""

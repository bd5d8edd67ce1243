"""What was stored in an earlier format, as this one needs it. Nothing here rewrites what a user stored."""

"""Reading videos and images."""

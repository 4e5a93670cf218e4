"""Videos and images, and which moments of them are looked at."""

"""What kgtool writes for people and for other tools."""

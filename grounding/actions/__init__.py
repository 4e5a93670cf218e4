"""What is seen to happen over several frames: video encoders and the action mapper."""

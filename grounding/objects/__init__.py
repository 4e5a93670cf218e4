"""What is seen in a frame: the image encoder, its prompts, the hands, and what lies under the gaze."""

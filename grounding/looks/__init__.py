"""What lies under the gaze: from a recording's fixations to a score for each noun, and for none of them."""

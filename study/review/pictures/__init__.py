"""Pictures that are cut from a review's recordings: thumbnails, the crops of fixations, and examples of nouns."""

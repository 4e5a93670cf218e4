"""Tables, a scarf plot and a methods paragraph, from what was looked at and done in a study."""

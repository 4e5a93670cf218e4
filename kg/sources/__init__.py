"""Where knowledge comes from: ConceptNet, Numberbatch, the household graph and the user's own."""

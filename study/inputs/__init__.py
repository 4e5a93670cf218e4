"""What a user gives kgtool: recordings, manifests, codebooks and public data sets."""

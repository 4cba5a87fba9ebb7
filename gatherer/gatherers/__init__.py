"""What the regular and the affiliated gatherer do that the meta gatherer does not."""

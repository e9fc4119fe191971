"""What helps a reviewer decide on a held call: the records that the agent had seen, and earlier decisions."""

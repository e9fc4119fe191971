"""Whether the teaching works: adherence figures, and standing findings about rules."""

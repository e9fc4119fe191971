"""Memory rules: which finished turns feed a store, and through which handler."""

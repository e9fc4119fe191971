"""The host of plugins. Their authors import from `naturali.plugin`."""

"""The store on one Redis primary."""

"""The tables of a desk's accounts, sessions and tokens. Since format 3."""

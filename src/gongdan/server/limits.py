"""What the service refuses, each set well above what a desk really sends."""

BODY_BYTES = 16 << 20
UPLOAD_BYTES = 100 << 20
TEXT_CHARACTERS = 100_000
BATCH = 10_000
HITS = 100
HITS_A_BATCH = 100_000
PAGE = 500

"""The fused-similarity method: part of speech, word meaning and word order."""

"""Plain text in English and Korean: decoding, measuring, splitting, matching and masking."""

"""From the strengths of cues to choices, responses and neural signals."""

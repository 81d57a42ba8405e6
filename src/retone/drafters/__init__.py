"""What proposes rewrites. A draft is untrusted text, which only the checks let through."""

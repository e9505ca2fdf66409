"""Style transfer by adaptive instance normalisation (Huang and Belongie, 2017)."""

"""Edge enhancing diffusion. `solve` is the way in; `reference` defines the scheme."""

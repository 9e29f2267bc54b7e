"""Building blocks that know nothing about the lane's ops."""

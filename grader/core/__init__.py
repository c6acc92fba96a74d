"""What every other part uses: errors, settings, the cache, and the records that the steps pass on."""

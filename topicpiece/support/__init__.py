"""What every layer uses: errors, files, mapped arrays, the cache's space, devices and progress."""

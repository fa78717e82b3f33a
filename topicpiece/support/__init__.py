"""What every layer uses: errors, options, limits, files, mapped arrays, devices and progress."""

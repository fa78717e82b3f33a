method: hmean

method: sum

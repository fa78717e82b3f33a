name: inttm

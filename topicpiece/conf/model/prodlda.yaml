name: prodlda

name: hdp

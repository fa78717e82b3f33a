name: zeroshot_tm

name: combined_tm

method: gmean

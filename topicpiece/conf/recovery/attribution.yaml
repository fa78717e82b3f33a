method: attribution

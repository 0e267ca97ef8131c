return {store_id, last_number}

-- KEYS[2] is the user; ARGV[1] is the limit.
return json_array(redis.call('ZREVRANGEBYSCORE', KEYS[2], '+inf', '(0', 'LIMIT', 0, ARGV[1]))

-- ARGV: the cursor and the page size.
return redis.call('HSCAN', prefix .. 'merges', ARGV[1], 'COUNT', ARGV[2])

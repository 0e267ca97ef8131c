-- Runs before the scripts that may write. ARGV[1] is the id to take if the store is new.
if not store_id then
  store_id, last_number = ARGV[1], '0'
  redis.call('HSET', KEYS[1], 'format', FORMAT, 'id', store_id, 'number', last_number)
end

local clock = redis.call('TIME')
local now = string.format('%d.%06d', clock[1], clock[2])

-- Lua's own conversion to text keeps only 14 digits.
local function digits(number)
  return string.format('%d', number)
end

-- Returns the first of `count` new numbers.
local function take_numbers(count)
  local first = math.max(last_number + 1, clock[1] * 1e6 + clock[2])
  if count > 0 then
    last_number = digits(first + count - 1)
    redis.call('HSET', KEYS[1], 'number', last_number)
  end
  return first
end

-- `fields` is the event's JSON after its number; `sent` is '#' and its id, or ''.
local function add_event(key, name, number, sent, fields)
  local user, score = prefix .. 'user:' .. key, digits(number)
  if redis.call('ZADD', user, '0', name, score, '[' .. score .. ',' .. fields) == 2 then
    redis.call('ZADD', prefix .. 'users', '0', key)
  end
  if sent ~= '' then
    redis.call('ZADD', user, '-' .. score, sent)
  end
end

-- A visitor's merges, oldest first, each {account key, account id, since, time}.
local function read_periods(visitor)
  return cjson.decode(redis.call('HGET', prefix .. 'merges', visitor) or '[]')
end

local function write_periods(visitor, periods)
  if #periods == 0 then
    redis.call('HDEL', prefix .. 'merges', visitor)
  else
    redis.call('HSET', prefix .. 'merges', visitor, cjson.encode(periods))
  end
end

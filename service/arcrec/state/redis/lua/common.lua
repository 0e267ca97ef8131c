-- Runs before every other script. KEYS[1] is the hash PREFIX:store.
-- Redis does not roll a script back, so each checks what it can before its first write.
--
-- A user is one sorted set, PREFIX:user:KEY, so one range by score reads what is unlearnt:
--    number   an event, as the JSON array [number, item_id, type, value, timestamp, id]
--    number   RESET, if the id was erased or merged away; it is below all of the events
--    0        the user_id as a JSON string, while there are events
--   -number   '#' and an event id that this user has sent
local FORMAT = 1
local RESET = 'null'

local prefix = string.sub(KEYS[1], 1, -#'store' - 1)
local format, store_id, last_number = unpack(redis.call('HMGET', KEYS[1], 'format', 'id', 'number'))
if format and tonumber(format) > FORMAT then
  return redis.error_reply('ERR the keys have format ' .. format
    .. ', and this arcrec reads up to ' .. FORMAT .. ': upgrade arcrec')
end

local function json_array(parts)
  return '[' .. table.concat(parts, ',') .. ']'
end

-- Parses an HTTP request, routes it, prices an order and answers in JSON.

local prices = {}
for number = 1, 100 do
  prices["item-" .. number] = 95 + 5 * number
end

local served = 0

local function parse(text)
  local method, path, query, rest = text:match("^(%u+) ([^ ?]+)%??(%S*) HTTP/1%.1\r\n(.*)")
  local request = { method = method, path = path, query = {}, headers = {} }
  for key, value in query:gmatch("([^&=]+)=([^&]*)") do
    request.query[key] = value:gsub("%%(%x%x)", function(hex)
      return string.char(tonumber(hex, 16))
    end)
  end
  for name, value in rest:gmatch("([%w-]+): ([^\r]*)\r\n") do
    request.headers[name:lower()] = value
  end
  return request
end

local function json(value)
  if type(value) == "string" then
    return '"' .. value:gsub('["\\]', "\\%0") .. '"'
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local members = {}
  for key, member in pairs(value) do
    members[#members + 1] = json(key) .. ":" .. json(member)
  end
  table.sort(members)
  return "{" .. table.concat(members, ",") .. "}"
end

local routes = {}

routes["GET /quote"] = function(request)
  return {
    agent = request.headers["user-agent"],
    cents = prices[request.query.item] * tonumber(request.query.count),
    name = request.query.name,
    served = served,
  }
end

function work(number)
  served = served + 1
  return number + served
end

function handle(text)
  served = served + 1
  local request = parse(text)
  return json(routes[request.method .. " " .. request.path](request))
end

-- A request before the snapshot leaves room in the heap, so that no later one has to grow it.
handle("GET /quote?item=item-1&count=1&name=%41 HTTP/1.1\r\nUser-Agent: warm-up\r\n\r\n")
served = 0

-- For wrk: asks for random subjects, and counts the replies that are not 200 with a row of CSV.
-- Arguments: the request target before and after the subject's number, and how many there are.

local threads = {}
local before, after, subjects

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  wrk.headers["Accept"] = "text/csv"
  before, after = wrk.format("GET", arguments[1] .. "\0" .. arguments[2]):match("^(.*)%z(.*)$")
  subjects = tonumber(arguments[3])
  math.randomseed(os.time())
  bad = 0
end

function request()
  return before .. math.random(0, subjects - 1) .. after
end

function response(status, _, body)
  if status ~= 200 or not body:find("\n[^\r\n]") then
    bad = bad + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  for _, thread in ipairs(threads) do
    failed = failed + thread:get("bad")
  end
  print(string.format('{"rate": %f, "median_us": %d, "p99_us": %d, "failed": %d}',
    summary.requests / summary.duration * 1e6, latency:percentile(50), latency:percentile(99),
    failed))
end

// Four threads look prices up, and a fifth refreshes them while it holds the lock.
// docs/guides/contended-lock.md follows this program.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

static std::mutex prices_lock;

class PriceCache
{
      public:
	[[gnu::noinline]] unsigned lookup(size_t item)
	{
		std::lock_guard<std::mutex> guard(prices_lock);
		return prices.empty() ? 0 : prices[item % prices.size()];
	}

	[[gnu::noinline]] void refresh()
	{
		std::lock_guard<std::mutex> guard(prices_lock);
		prices = download();
		rank(prices);
	}

      private:
	[[gnu::noinline]] static std::vector<unsigned> download()
	{
		std::vector<unsigned> fresh(100000);
		unsigned next = 1;

		std::this_thread::sleep_for(30ms);
		std::generate(fresh.begin(), fresh.end(), [&] { return next = next * 48271 + 1; });
		return fresh;
	}

	[[gnu::noinline]] static void rank(std::vector<unsigned> &items)
	{
		std::sort(items.begin(), items.end());
	}

	std::vector<unsigned> prices;
};

static PriceCache cache;

static void serve()
{
	pthread_setname_np(pthread_self(), "server");
	for (size_t request = 0; request < 200; request++) {
		std::this_thread::sleep_for(1ms);
		cache.lookup(request);
	}
}

static void keep_fresh()
{
	pthread_setname_np(pthread_self(), "refresher");
	for (;;) {
		cache.refresh();
		std::this_thread::sleep_for(10ms);
	}
}

int main()
{
	std::vector<std::thread> servers(4);

	std::thread(keep_fresh).detach();
	for (auto &server : servers)
		server = std::thread(serve);
	for (auto &server : servers)
		server.join();
	std::quick_exit(0);
}

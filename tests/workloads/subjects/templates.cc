/* Works inside a member of a class template, in a namespace. */
#include "planted.h"

namespace shop
{
template <typename Item> struct Basket {
	FRAME void total(Item item)
	{
		burn(100);
	}
};
} // namespace shop

int main()
{
	shop::Basket<int>().total(1);
}

<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0">
  <channel>
    <title>Northlight</title>
    <link>https://northlight.example/</link>
    <item>
      <g:id>NL-101</g:id>
      <title>Fjellby steel kettle 1.7 l</title>
      <description>A brushed steel kettle with a stay-cool handle.</description>
      <link>https://northlight.example/p/nl-101</link>
      <g:image_link>images/kettle.svg</g:image_link>
      <g:price>42.90 EUR</g:price>
      <g:availability>in stock</g:availability>
      <g:brand>Fjellby</g:brand>
      <g:product_type>Kitchen &gt; Kettles</g:product_type>
      <g:gtin>2007100000013</g:gtin>
    </item>
    <item>
      <g:id>NL-102</g:id>
      <title>Fjellby cast iron pan 28 cm</title>
      <description>Pre-seasoned, and at home on induction or a camp fire.</description>
      <link>https://northlight.example/p/nl-102</link>
      <g:image_link>images/pan.svg</g:image_link>
      <g:price>49.00 EUR</g:price>
      <g:availability>in stock</g:availability>
      <g:brand>Fjellby</g:brand>
      <g:product_type>Kitchen &gt; Pans</g:product_type>
      <g:gtin>2007100000020</g:gtin>
    </item>
    <item>
      <g:id>NL-103</g:id>
      <title>Enamel mug, ochre</title>
      <description>Holds 350 ml. &lt;b&gt;Dishwasher safe.&lt;/b&gt;</description>
      <link>https://northlight.example/p/nl-103</link>
      <g:image_link>images/mug.svg</g:image_link>
      <g:price>9.50 EUR</g:price>
      <g:availability>in stock</g:availability>
      <g:brand>Northlight</g:brand>
      <g:product_type>Kitchen &gt; Mugs</g:product_type>
      <g:gtin>2007100000037</g:gtin>
    </item>
    <item>
      <g:id>NL-104</g:id>
      <title>Kanto chef's knife 20 cm</title>
      <description>Three layers of steel and a walnut grip.</description>
      <link>https://northlight.example/p/nl-104</link>
      <g:image_link>images/knife.svg</g:image_link>
      <g:price>85.00 EUR</g:price>
      <g:availability>in stock</g:availability>
      <g:brand>Kanto</g:brand>
      <g:product_type>Kitchen &gt; Knives</g:product_type>
      <g:gtin>2007100000044</g:gtin>
    </item>
    <item>
      <g:id>NL-105</g:id>
      <title>Oak chopping board</title>
      <description>End-grain oak, oiled by hand.</description>
      <link>https://northlight.example/p/nl-105</link>
      <g:image_link>images/board.svg</g:image_link>
      <g:price>42.00 EUR</g:price>
      <g:availability>in stock</g:availability>
      <g:brand>Northlight</g:brand>
      <g:product_type>Kitchen &gt; Boards</g:product_type>
    </item>
    <item>
      <g:id>NL-201</g:id>
      <title>Lumo desk lamp LD-420</title>
      <description>Warm light, dimmable, with a USB-C port.</description>
      <link>https://northlight.example/p/nl-201</link>
      <g:image_link>images/lamp.svg</g:image_link>
      <g:price>64.00 EUR</g:price>
      <g:availability>in stock</g:availability>
      <g:brand>Lumo</g:brand>
      <g:product_type>Home &gt; Lighting</g:product_type>
    </item>
  </channel>
</rss>
